#pragma once

// Moments at which one of the program's own threads can be borrowed to speak to its language runtime. A
// thread of heapsoak's would be seen by a program that counts its threads, forks, or enters a namespace.
namespace heapsoak::probe {

enum class Moment { event_loop, sleep, wait, opening, allocation };

// Each library that has these hooks defines this. It keeps errno.
void at_moment(Moment moment);

}  // namespace heapsoak::probe
