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
#include <string>
#include <string_view>

namespace monge {
namespace detail {

inline void write_document(std::ostream& out, nlohmann::json file) {
  const std::string checksum = checksum_of(file, false);
  file["checksum"] = checksum;
  if (!(out << file.dump() << '\n' << std::flush))
    throw std::runtime_error("monge::save_model: the stream could not be written");
}

/// A document that says that it is a model, of a version that can be read.
inline nlohmann::json read_document(std::string_view function, std::istream& in,
                                    std::string_view name) {
  if (!in) reject(function, name, " cannot be read");
  nlohmann::json file = nlohmann::json::parse(in, nullptr, /*allow_exceptions=*/false);
  if (file.is_discarded())
    reject(function, name, " is not valid JSON, so it is damaged or is not a model");
  const auto format = file.find("format");
  if (format == file.end() || *format != model_format)
    reject(function, name, " is not a monge model, such as the model.json that monge fit writes");
  const auto stated = file.find("version");
  if (stated != file.end() && stated->is_number() && *stated > model_file_version) {
    reject(function, name, " is a model of version ", stated->dump(), ", newer than version ",
           model_file_version, " that this release reads; update monge");
  }
  return file;
}

inline bool holds_clouds(const nlohmann::json& file) {
  return file.contains("kind") && file["kind"] == cloud_kind;
}

/// Returns `decode(root, version)` if that accepts the document and its checksum is right.
template <class Decode>
auto decode_document(std::string_view function, const nlohmann::json& file, std::string_view name,
                     const Decode& decode) {
  try {
    const json_object root(file, "");
    const index_t version = root.count("version");
    root.require(version >= 1, "version", "at least 1");
    auto saved = decode(root, version);
    root.require(root.text("checksum") == checksum_of(file, version == 1), "checksum",
                 "that of its contents");
    return saved;
  } catch (const std::invalid_argument& error) {
    reject(function, name, " is damaged: ", error.what());
  }
}

}  // namespace detail

/// Writes a model as JSON, with digits enough to read back exactly. Throws std::runtime_error if
/// the stream fails. A `custom` model is code, and cannot be saved.
inline void save_model(std::ostream& out, const saved_model& model) {
  model.fitted.check();
  detail::write_document(out, detail::encode(model));
}

/// Reads a model of this or any earlier version, and checks it. Throws std::invalid_argument that
/// says what is wrong, and calls the input `name`. A map between clouds needs `load_cloud_model`.
[[nodiscard]] inline saved_model load_model(std::istream& in, std::string_view name = "the input") {
  constexpr std::string_view function = "load_model";
  const nlohmann::json file = detail::read_document(function, in, name);
  if (detail::holds_clouds(file)) {
    detail::reject(function, name,
                   " is a map of points in several dimensions; use monge apply with --values for "
                   "each coordinate, or load_cloud_model");
  }
  return detail::decode_document(function, file, name, detail::decode_file);
}

}  // namespace monge
