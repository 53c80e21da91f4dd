#pragma once

#include <dlfcn.h>
#include <pthread.h>

namespace heapsoak::probe {

// Whether the functions of a PHP in this process may be called. Only one that is built without thread safety
// has its state in plain globals, which its first thread owns.
class PhpState {
 public:
  bool bind() {
    thread_ = ::pthread_self();
    return ::dlsym(RTLD_DEFAULT, "executor_globals") != nullptr &&
           find(has_started_, "php_get_module_initialized") &&
           find(is_ending_, "php_during_module_shutdown") && find(is_executing_, "zend_is_executing");
  }

  bool is_up() const {
    return ::pthread_equal(thread_, ::pthread_self()) != 0 && has_started_() && !is_ending_();
  }
  bool runs_script() const { return is_up() && is_executing_(); }

 private:
  using Question = bool (*)();

  static bool find(Question& question, const char* symbol) {
    question = reinterpret_cast<Question>(::dlsym(RTLD_DEFAULT, symbol));
    return question != nullptr;
  }

  pthread_t thread_{};
  Question has_started_ = nullptr;
  Question is_ending_ = nullptr;
  Question is_executing_ = nullptr;
};

}  // namespace heapsoak::probe
