// Static AIPP as ordinary operators, so that it fuses with the model and is saved with it.
#pragma once

#include <string>

#include "import/aipp/config.h"
#include "import/node_writer.h"

namespace foothill::aipp {

// Makes `input` take the image's bytes, and writes the nodes that compute what it took before.
// Returns that value. `prefers_channels_last` decides where the input's shape fits both layouts.
std::string write_preprocessing(const Config& config, graph::Input& input,
                                bool prefers_channels_last, NodeWriter& writer);

}  // namespace foothill::aipp
