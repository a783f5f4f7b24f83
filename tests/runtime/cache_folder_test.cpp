#include "runtime/cache_folder.hpp"

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/mocked.hpp"

namespace gemmsmith::testing {
namespace {

/// A file without blocks on the disk, which was last used so many hours ago.
std::string add_unused(Scratch& scratch, const std::string& name, std::uintmax_t mib, int hours) {
  const std::filesystem::path path = scratch.add(name, "");
  std::filesystem::resize_file(path, mib << 20);
  for (const auto& part : {path, path.parent_path()}) {
    std::filesystem::last_write_time(part, std::filesystem::file_time_type::clock::now() - std::chrono::hours(hours));
  }
  return path;
}

}  // namespace

TEST_CASE("the cache folder loses what was used longest ago, down to a gigabyte, and only what is ours") {
  Scratch scratch;
  CacheFolder folder(scratch / "");
  folder.save(digest("used again"), "binary");
  std::filesystem::last_write_time(scratch / digest("used again"),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::hours(99));
  const std::string recent = add_unused(scratch, digest("recent"), 600, 1);
  const std::string of_pocl = add_unused(scratch, "gemmsmith-pocl/AB/CDEF/program.bc", 300, 2);
  const std::string old = add_unused(scratch, digest("old"), 300, 3);
  const std::string older = add_unused(scratch, "gemmsmith-pocl/AB/GHIJ/program.bc", 1, 4);
  const std::string users = add_unused(scratch, digest("weights") + ".gguf", 5000, 9);
  CHECK(folder.load(digest("used again")) == "binary");

  CacheFolder(scratch / "").save(digest("new"), "");
  for (const std::string& kept : {recent, of_pocl, users, scratch / digest("used again"), scratch / digest("new")}) {
    CHECK(std::filesystem::exists(kept));
  }
  CHECK_FALSE(std::filesystem::exists(old));
  CHECK_FALSE(std::filesystem::exists(std::filesystem::path(older).parent_path()));
}

TEST_CASE("a worker holds PoCL's cache to the limit") {
  Scratch scratch;
  const std::string old = add_unused(scratch, "gemmsmith/gemmsmith-pocl/AB/CDEF/program.bc", 20, 1);
  const Finished finished = run_program({"env", "-u", "POCL_CACHE_DIR", "XDG_CACHE_HOME=" + scratch / "",
                                         "GEMMSMITH_CACHE_MIB=10", built_program("gemmsmith"), "check", "--device",
                                         cpu_device(), "--family", "scalar", "--dtype", "f32"});
  CHECK(finished.status == 0);
  CHECK_FALSE(std::filesystem::exists(old));
}

}  // namespace gemmsmith::testing
