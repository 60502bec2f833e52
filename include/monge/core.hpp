// Types, checks, random numbers, quadrature, sorting and threads.
#pragma once

#include <monge/core/adaptive_integral.hpp>
#include <monge/core/bands.hpp>
#include <monge/core/broken_line.hpp>
#include <monge/core/cancellation.hpp>
#include <monge/core/check.hpp>
#include <monge/core/exponential.hpp>
#include <monge/core/held_out.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/isotonic.hpp>
#include <monge/core/loss_concepts.hpp>
#include <monge/core/math_policy.hpp>
#include <monge/core/parallel.hpp>
#include <monge/core/points.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/quadrature.hpp>
#include <monge/core/random.hpp>
#include <monge/core/sort.hpp>
#include <monge/core/student.hpp>
#include <monge/core/types.hpp>
