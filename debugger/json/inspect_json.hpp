#pragma once

#include <nlohmann/json_fwd.hpp>

#include "debugger/inspect/inspection.hpp"

namespace warpsight {

nlohmann::ordered_json inspection_json(const Inspection& inspection);
nlohmann::ordered_json code_listing_json(const CodeListing& listing);

}  // namespace warpsight
