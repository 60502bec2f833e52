// Latent structure: mixing measures, their distances, and their estimation.
#pragma once

#include <monge/mixture/conjugate_priors.hpp>
#include <monge/mixture/deconvolution.hpp>
#include <monge/mixture/dirichlet_process.hpp>
#include <monge/mixture/distance.hpp>
#include <monge/mixture/em.hpp>
#include <monge/mixture/gaussian_families.hpp>
#include <monge/mixture/gibbs.hpp>
#include <monge/mixture/location_families.hpp>
#include <monge/mixture/mixing_measure.hpp>
#include <monge/mixture/multilevel.hpp>
#include <monge/mixture/poisson.hpp>
#include <monge/mixture/posterior.hpp>
