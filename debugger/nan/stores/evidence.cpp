#include "debugger/nan/stores/evidence.hpp"

#include <zstd.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpsight::nan {
namespace {

constexpr std::string_view format_name = "warpsight nan evidence ";
constexpr std::string_view format_version = "1\n";

}  // namespace

bool Evidence::is_evidence(std::string_view first_bytes) { return first_bytes.starts_with(format_name); }

Evidence::Evidence(std::string_view bytes) {
  if (!is_evidence(bytes)) fail("This is not evidence from 'warpsight run --nan'.");
  bytes.remove_prefix(format_name.size());
  if (!bytes.starts_with(format_version)) fail("This evidence was written by a later version of warpsight.");
  bytes.remove_prefix(format_version.size());
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  std::string unpacked(size <= default_file_limit ? size : 0, '\0');
  if (ZSTD_isError(ZSTD_decompress(unpacked.data(), unpacked.size(), bytes.data(), bytes.size())) != 0)
    fail("This evidence is damaged or cut short.");
  try {
    const auto json = nlohmann::json::from_msgpack(unpacked);
    for (const auto& each : json.at("stores")) conversations_.push_back({each.at("message"), each.at("replies")});
    for (const auto& [name, cubin] : json.at("cubins").items())
      cubins_[name].assign(cubin.get_binary().begin(), cubin.get_binary().end());
  } catch (const nlohmann::json::exception& error) {
    fail("This evidence is damaged: {}", error.what());
  }
}

void Evidence::add(const HeldStore& held) {
  conversations_.push_back({held.message(), held.replies()});
  for (const auto& [request, reply] : held.replies()) {
    const auto name = request.starts_with("launch ") ? nlohmann::json::parse(reply).value("cubin", "") : "";
    if (!name.empty() && !cubins_.contains(name)) cubins_[name] = held.cubin(name);
  }
}

std::string Evidence::bytes() const {
  nlohmann::json json{{"stores", nlohmann::json::array()}, {"cubins", nlohmann::json::object()}};
  for (const auto& [message, replies] : conversations_)
    json["stores"].push_back({{"message", message}, {"replies", replies}});
  for (const auto& [name, cubin] : cubins_) json["cubins"][name] = nlohmann::json::binary({cubin.begin(), cubin.end()});
  const auto plain = nlohmann::json::to_msgpack(json);
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT));
  return fmt::format("{}{}{}", format_name, format_version, packed);
}

std::vector<HeldStore> Evidence::stores() const {
  const auto no_answer = [](const std::string&) { return "{}"; };
  const auto cubins = [this](const std::string& name) { return cubins_.contains(name) ? cubins_.at(name) : ""; };
  std::vector<HeldStore> stores;
  stores.reserve(conversations_.size());
  for (const auto& [message, replies] : conversations_) stores.emplace_back(message, no_answer, cubins, replies);
  return stores;
}

}  // namespace warpsight::nan
