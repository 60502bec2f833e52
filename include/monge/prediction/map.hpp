#pragma once

#include <monge/prediction/models/map.hpp>
