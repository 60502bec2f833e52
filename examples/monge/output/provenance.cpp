#include "output/provenance.hpp"

namespace monge::program {

std::string with_provenance(nlohmann::ordered_json json, const std::vector<std::string>& notes,
                            const std::string& invocation) {
  json["notes"] = notes;
  json["command"] = invocation;
  json["version"] = MONGE_VERSION;
  return json.dump(2) + '\n';
}

}  // namespace monge::program
