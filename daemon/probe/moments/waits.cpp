// The usual ways to wait.
#include "probe/moments/moment.hpp"
#include "probe/word_hook.hpp"

namespace heapsoak::probe {
namespace {

template <Moment moment>
long waits(Hooked& function, const Words& words) {
  at_moment(moment);
  return function(words);
}

}  // namespace

HOOK(epoll_wait, waits<Moment::event_loop>)
HOOK(epoll_pwait, waits<Moment::event_loop>)
HOOK(poll, waits<Moment::wait>)
HOOK(ppoll, waits<Moment::wait>)
HOOK(select, waits<Moment::sleep>)
HOOK(sleep, waits<Moment::sleep>)
HOOK(usleep, waits<Moment::sleep>)
HOOK(nanosleep, waits<Moment::sleep>)
HOOK(clock_nanosleep, waits<Moment::sleep>)

}  // namespace heapsoak::probe
