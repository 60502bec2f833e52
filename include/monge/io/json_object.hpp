// Reading the members of a JSON document that may be damaged.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace monge::detail {

/// Each accessor refuses a member that is missing or of the wrong type.
class json_object {
 public:
  json_object(const nlohmann::json& node, std::string path)
      : node_(&node), path_(std::move(path)) {}

  [[nodiscard]] const nlohmann::json& at(const char* key) const {
    if (!node_->contains(key)) throw std::invalid_argument(path_ + key + " is missing");
    return (*node_)[key];
  }

  [[nodiscard]] json_object object(const char* key) const { return {at(key), path_ + key + "."}; }

  [[nodiscard]] const nlohmann::json& array(const char* key, std::size_t most) const {
    require(at(key).is_array() && at(key).size() <= most, key,
            "an array of at most " + std::to_string(most) + " entries");
    return at(key);
  }

  [[nodiscard]] std::vector<json_object> objects(const char* key,
                                                 std::size_t most = longest) const {
    std::vector<json_object> items;
    for (const nlohmann::json& item : array(key, most))
      items.emplace_back(item, path_ + key + "[" + std::to_string(items.size()) + "].");
    return items;
  }

  [[nodiscard]] double number(const char* key) const { return to_number(at(key), key); }

  [[nodiscard]] std::optional<double> optional_number(const char* key) const {
    return at(key).is_null() ? std::nullopt : std::optional(number(key));
  }

  [[nodiscard]] index_t count(const char* key) const { return to_count(at(key), key); }

  [[nodiscard]] std::vector<index_t> counts(const char* key) const {
    std::vector<index_t> values;
    for (const nlohmann::json& item : array(key, longest)) values.push_back(to_count(item, key));
    return values;
  }

  [[nodiscard]] bool flag(const char* key) const {
    require(at(key).is_boolean(), key, "true or false");
    return at(key).get<bool>();
  }

  [[nodiscard]] std::string text(const char* key) const {
    require(at(key).is_string(), key, "text");
    return at(key).get<std::string>();
  }

  [[nodiscard]] std::vector<std::string> texts(const char* key) const {
    std::vector<std::string> values;
    for (const nlohmann::json& item : array(key, longest)) {
      require(item.is_string(), key, "text");
      values.push_back(item.get<std::string>());
    }
    return values;
  }

  [[nodiscard]] vector<double> numbers(const char* key) const {
    return to_numbers(array(key, longest), key);
  }

  [[nodiscard]] matrix<double> rows(const char* key, index_t size, index_t most = longest) const {
    const nlohmann::json& items = array(key, static_cast<std::size_t>(most));
    for (const nlohmann::json& item : items) {
      require(item.is_array() && std::ssize(item) == size, key,
              "arrays of " + std::to_string(size) + " numbers");
    }
    matrix<double> values(std::ssize(items), size);
    for (index_t j = 0; j < values.rows(); ++j) values.row(j) = to_numbers(items[j], key);
    return values;
  }

  [[nodiscard]] interval<double> range(const char* key) const {
    const nlohmann::json& ends = at(key);
    require(ends.is_array() && ends.size() == 2, key, "two numbers");
    constexpr double unbounded = std::numeric_limits<double>::infinity();
    return {ends[0].is_null() ? -unbounded : to_number(ends[0], key),
            ends[1].is_null() ? unbounded : to_number(ends[1], key)};
  }

  void require(bool holds, const char* key, std::string_view expected) const {
    if (!holds) throw std::invalid_argument(path_ + key + " must be " + std::string(expected));
  }

 private:
  static constexpr index_t longest = 5000;

  [[nodiscard]] double to_number(const nlohmann::json& item, const char* key) const {
    require(item.is_number(), key, "numeric");
    return item.get<double>();
  }

  [[nodiscard]] index_t to_count(const nlohmann::json& item, const char* key) const {
    const double value = to_number(item, key);
    require(value >= 0 && value <= 1e15 && value == std::floor(value), key, "a whole number");
    return static_cast<index_t>(value);
  }

  [[nodiscard]] vector<double> to_numbers(const nlohmann::json& items, const char* key) const {
    vector<double> values(std::ssize(items));
    for (index_t i = 0; i < values.size(); ++i) values[i] = to_number(items[i], key);
    return values;
  }

  const nlohmann::json* node_;
  std::string path_;
};

}  // namespace monge::detail
