// How Boost.Math is asked to work.
#pragma once

#include <monge/core/types.hpp>

#include <boost/math/policies/policy.hpp>

namespace monge::detail {

/// Keeps a function of doubles in double precision. By default Boost works in long double, which is
/// several times slower.
using double_precision =
    boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace monge::detail
