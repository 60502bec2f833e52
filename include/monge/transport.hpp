// Optimal transport between weighted point sets, and the distances that rest on it.
#pragma once

#include <monge/transport/assignment.hpp>
#include <monge/transport/barycenter.hpp>
#include <monge/transport/cost.hpp>
#include <monge/transport/divergence.hpp>
#include <monge/transport/entropic_barycenter.hpp>
#include <monge/transport/exact.hpp>
#include <monge/transport/gaussian.hpp>
#include <monge/transport/nested.hpp>
#include <monge/transport/plan.hpp>
#include <monge/transport/point_cloud.hpp>
#include <monge/transport/sinkhorn.hpp>
#include <monge/transport/sliced.hpp>
#include <monge/transport/transport_map.hpp>
