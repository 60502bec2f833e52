// The Wasserstein loss and its summary, and losses of your own.
#pragma once

#include <monge/core/loss_concepts.hpp>
#include <monge/loss/domains.hpp>
#include <monge/loss/least_squares.hpp>
#include <monge/loss/level_weights.hpp>
#include <monge/loss/quadratic_loss.hpp>
#include <monge/loss/summary.hpp>
#include <monge/loss/summed_loss.hpp>
#include <monge/loss/wasserstein_loss.hpp>
