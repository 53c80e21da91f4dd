#pragma once

#include "base/files.hpp"

// The only sockets that this layer makes. None blocks.
namespace heapsoak::traffic {

// Throws an Error.
Descriptor listen_on_loopback(int& free_port);
// It may still be connecting. Empty if it has failed at once.
Descriptor connect_to_loopback(int port);
Descriptor accept_from(const Descriptor& listener);
// Its peer gets a reset in place of an orderly end.
void reset_connection(Descriptor& socket);

}  // namespace heapsoak::traffic
