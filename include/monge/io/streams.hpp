// Saving and loading a model. The monge program reads and writes model.json through these.
#pragma once

#include <monge/core/check.hpp>
#include <monge/io/checksum.hpp>
#include <monge/io/model_json.hpp>
#include <monge/io/saved_model.hpp>

#include <nlohmann/json.hpp>

#include <istream>
#include <ostream>
#include <stdexcept>
#include <string_view>

namespace monge {

/// Writes a model as JSON, with digits enough to read back exactly. Throws std::runtime_error if
/// the stream fails. A `custom` model is code, and cannot be saved.
inline void save_model(std::ostream& out, const saved_model& model) {
  model.fitted.check();
  nlohmann::json file = detail::encode(model);
  const std::string checksum = detail::checksum_of(file, false);
  file["checksum"] = checksum;
  if (!(out << file.dump() << '\n' << std::flush))
    throw std::runtime_error("monge::save_model: the stream could not be written");
}

/// Reads a model of this or any earlier version, and checks it. Throws std::invalid_argument that
/// says what is wrong, and calls the input `name`.
[[nodiscard]] inline saved_model load_model(std::istream& in, std::string_view name = "the input") {
  constexpr std::string_view function = "load_model";
  if (!in) detail::reject(function, name, " cannot be read");
  const nlohmann::json file = nlohmann::json::parse(in, nullptr, /*allow_exceptions=*/false);
  if (file.is_discarded())
    detail::reject(function, name, " is not valid JSON, so it is damaged or is not a model");
  const auto format = file.find("format");
  if (format == file.end() || *format != detail::model_format)
    detail::reject(function, name,
                   " is not a monge model, such as the model.json that monge fit writes");
  const auto stated = file.find("version");
  if (stated != file.end() && stated->is_number() && *stated > model_file_version) {
    detail::reject(function, name, " is a model of version ", stated->dump(),
                   ", newer than version ", model_file_version,
                   " that this release reads; update monge");
  }
  try {
    const detail::json_object root(file, "");
    const index_t version = root.count("version");
    root.require(version >= 1, "version", "at least 1");
    saved_model saved = detail::decode_file(root, version);
    root.require(root.text("checksum") == detail::checksum_of(file, version == 1), "checksum",
                 "that of its contents");
    return saved;
  } catch (const std::invalid_argument& error) {
    detail::reject(function, name, " is damaged: ", error.what());
  }
}

}  // namespace monge
