#include "output/spool.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace monge::program {
namespace {

void check_spool(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot write the results");
}

}  // namespace

spool::spool(const std::filesystem::path& folder) {
  std::string name = (folder / ".monge-XXXXXX").string();
  const int descriptor = mkstemp(name.data());
  check_spool(descriptor >= 0);
  unlink(name.c_str());
  std::FILE* const file = fdopen(descriptor, "w+b");
  check_spool(file != nullptr);
  file_.reset(file, [](std::FILE* open) { static_cast<void>(std::fclose(open)); });
}

void spool::append(std::string_view text) {
  check_spool(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
}

void spool::read(const text_sink& take) const {
  check_spool(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  std::string block(1 << 20, '\0');
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file_.get()))
    take({block.data(), size});
  check_spool(std::ferror(file_.get()) == 0);
}

void read_result(const result_text& text, const text_sink& take) {
  if (const auto* whole = std::get_if<std::string>(&text)) return take(*whole);
  std::get<spool>(text).read(take);
}

}  // namespace monge::program
