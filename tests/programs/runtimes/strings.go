// Copies strings to C's heap, and never frees them.
package main

// #include <stdlib.h>
import "C"
import (
	"strings"
	"time"
)

//go:noinline
func handOver() {
	C.CString(strings.Repeat("a", 1000))
}

func main() {
	for {
		handOver()
		time.Sleep(time.Millisecond)
	}
}
