#include "runners/host_libc.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <link.h>

#include "util/error.hpp"

namespace envmatrix::runners {
namespace {

#ifdef __aarch64__
constexpr int machine = EM_AARCH64;
const std::string loader_folder = "/lib/";
#else
constexpr int machine = EM_X86_64;
const std::string loader_folder = "/lib64/";
#endif

fs::path host_path_of(const char* soname) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(soname, RTLD_LAZY), dlclose);
  link_map* map = nullptr;
  if (!library || dlinfo(library.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    throw InfrastructureError(std::string("this host has no ") + soname);
  }
  return map->l_name;
}

}  // namespace

std::string probe_loader() { return loader_folder + LD_SO; }

int probe_machine() { return machine; }

TarContents host_libc() {
  TarContents root;
  // The NVIDIA toolkit names the driver's folder in here, and then writes the loader's cache.
  root.add_folder("etc");
  root.add_folder("etc/ld.so.conf.d");
  root.add_text("etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
  root.add_folder("tmp", 01777);
  root.add_file(probe_loader().substr(1), probe_loader());
  // Where the host has them, as that is where its loader looks.
  for (const char* soname : {LIBC_SO, LIBM_SO, LIBDL_SO, LIBPTHREAD_SO, LIBRT_SO}) {
    const fs::path path = host_path_of(soname);
    root.add_file(path.relative_path(), path);
  }
  return root;
}

}  // namespace envmatrix::runners
