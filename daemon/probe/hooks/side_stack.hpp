#pragma once

// The program may be on a coroutine's stack of 2 KiB, and an unwinder alone needs more.
namespace heapsoak::probe {

// An unwinder finds its way from there back to the caller's stack.
void call_on_side_stack(void (*work)(const void*), const void* context);

template <typename Work>
void on_side_stack(const Work& work) {
  call_on_side_stack([](const void* context) { (*static_cast<const Work*>(context))(); }, &work);
}

}  // namespace heapsoak::probe
