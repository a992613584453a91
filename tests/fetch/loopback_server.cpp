#include "fetch/loopback_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "support/text.h"

namespace clcnn {

LoopbackServer::LoopbackServer() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  setenv("no_proxy", "*", 1);  // so that no request leaves this machine
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket_, generic, size) != 0 || ::listen(socket_, 8) != 0 ||
      ::getsockname(socket_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on the loopback address");
  }
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = ::accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      serve(connection);
      ::close(connection);
    }
  });
}

LoopbackServer::~LoopbackServer() {
  ::shutdown(socket_, SHUT_RDWR);
  thread_.join();
  ::close(socket_);
}

void LoopbackServer::reply(const std::string& path, std::string response) {
  const std::scoped_lock lock(mutex_);
  replies_[path] = std::move(response);
}

std::vector<std::string> LoopbackServer::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

std::string LoopbackServer::ok(const std::string& body) {
  return fmt::format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.size()) +
         body;
}

std::string LoopbackServer::redirect(const std::string& location) {
  return fmt::format("HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: {}\r\n\r\n", location);
}

void LoopbackServer::serve(int connection) {
  std::string request;
  for (char letter = 0; !request.ends_with("\r\n\r\n"); request += letter) {
    if (::read(connection, &letter, 1) != 1) return;
  }
  const std::scoped_lock lock(mutex_);
  const std::string& path = requests_.emplace_back(split(request, ' ').at(1));
  const std::string& response = replies_.try_emplace(path, "HTTP/1.1 404 Not Found\r\n\r\n").first->second;
  ::send(connection, response.data(), response.size(), MSG_NOSIGNAL);
}

}  // namespace clcnn
