#include "model/model_file.hpp"

#include <monge/io/streams.hpp>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "errors.hpp"
#include "input/text.hpp"

namespace monge::program {

std::string write_model(const saved_model& model) {
  std::ostringstream text;
  save_model(text, model);
  return text.str();
}

std::ifstream open_model(const std::string& path) {
  const std::string name = clean(path);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse("cannot read the model {}: {}", name, error.message());
  if (size > model_file_bytes) {
    refuse("{} has {} bytes, but a model has at most {}; the model comes before the tables", name,
           size, model_file_bytes);
  }
  return std::ifstream(path, std::ios::binary);
}

saved_model read_model(const std::string& path) {
  std::ifstream file = open_model(path);
  saved_model saved = in_users_words([&] { return load_model(file, clean(path)); });
  saved.covariate = clean(saved.covariate);
  saved.response = clean(saved.response);
  for (covariate_info& each : saved.fitted.covariates) each.name = clean(each.name);
  return saved;
}

}  // namespace monge::program
