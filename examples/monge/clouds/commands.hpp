// The commands for points in several dimensions, which repeated --values ask for.
#pragma once

#include "commands/series.hpp"
#include "errors.hpp"
#include "output/console.hpp"
#include "settings.hpp"

namespace monge::program {

exit_status run_cloud_fit(const fit_command& command, console& messages);
exit_status run_cloud_validate(const validate_command& command, console& messages);
exit_status run_cloud_apply(const apply_command& command, console& messages);

}  // namespace monge::program
