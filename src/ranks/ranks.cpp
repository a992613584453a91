#include "ranks/ranks.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <utility>

#include "support/error.h"
#include "support/stopwatch.h"
#include "support/system.h"
#include "support/text.h"

namespace clcnn {
namespace {

int launcher_number(const char* name, int otherwise) {
  return std::max(otherwise, parse_number<int>(environment(name)).value_or(otherwise));
}

// It lies beside the program, or in lib/clcnn once installed. It is never unloaded: MPI leaves handlers
// behind.
std::shared_ptr<Transport> load_transport() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::filesystem::path path = folder / "clcnn-mpi.so";
  if (!std::filesystem::exists(path)) path = folder.parent_path() / "lib/clcnn" / path.filename();
  void* const module = ::dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const open = module == nullptr ? nullptr : ::dlsym(module, kOpenTransport);
  if (open == nullptr) {
    throw SystemError(
        fmt::format("several ranks need clcnn's MPI module ({}); install the package clcnn-mpi, or "
                    "libopenmpi-dev and build again",
                    ::dlerror()));
  }
  return std::shared_ptr<Transport>(reinterpret_cast<OpenTransport*>(open)());
}

}  // namespace

RankPlace own_place() {
  return {launcher_number("OMPI_COMM_WORLD_RANK", 0), launcher_number("OMPI_COMM_WORLD_SIZE", 1),
          launcher_number("OMPI_COMM_WORLD_LOCAL_RANK", 0), launcher_number("OMPI_COMM_WORLD_LOCAL_SIZE", 1),
          launcher_number("OMPI_COMM_WORLD_SIZE", 0) > 0};
}

Ranks::Ranks(RankPlace place, std::shared_ptr<Transport> transport)
    : place_(place), transport_(std::move(transport)) {}

Ranks Ranks::join() {
  const RankPlace place = own_place();
  return place.ranks == 1 ? Ranks() : Ranks(place, load_transport());
}

std::vector<double> Ranks::gather(const std::vector<double>& own) const {
  if (!transport_) return own;
  std::vector<double> spread(own.size() * place_.ranks);
  std::ranges::copy(own, spread.begin() + std::ssize(own) * place_.rank);
  std::vector<double> all(spread.size());
  wait_until(transport_->sum(std::as_bytes(std::span(spread)), std::as_writable_bytes(std::span(all)), true));
  return all;
}

bool Ranks::any(bool own) const {
  return std::ranges::contains(gather({own ? 1.0 : 0.0}), 1.0);
}

std::int64_t Ranks::leaders(std::int64_t own) const {
  if (transport_) wait_until(transport_->copy_from_first(std::as_writable_bytes(std::span(&own, 1))));
  return own;
}

std::string Ranks::leaders(std::string own) const {
  own.resize(leaders(std::ssize(own)));
  if (transport_) wait_until(transport_->copy_from_first(std::as_writable_bytes(std::span(own))));
  return own;
}

void Ranks::leave() {
  if (transport_) transport_->leave();
  *this = {};
}

void wait_until(const Transport::Pending& done) {
  // Yielding would hand whole time slices to any other busy process; one that wakes from sleep comes first.
  constexpr double kSpinSeconds = 200e-6;
  for (const Stopwatch clock; !done();) {
    if (clock.seconds() > kSpinSeconds) std::this_thread::sleep_for(std::chrono::microseconds(10));
  }
}

}  // namespace clcnn
