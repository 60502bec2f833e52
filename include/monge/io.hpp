// Saved models, to and from a stream. This alone needs nlohmann-json, so monge.hpp leaves it out.
#pragma once

#include <monge/io/cloud_model.hpp>
#include <monge/io/saved_model.hpp>
#include <monge/io/streams.hpp>
