// Makes garbage beside a fixed table. Usage: service healthy|objects|goroutines|stack|tell
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

var table, kept [][]byte
var last []byte

// It has the value of the runtime's own period, which heapsoak changes.
var timeout = 2 * time.Minute

//go:noinline
func remember() {
	kept = append(kept, make([]byte, 4000))
}

//go:noinline
func abandon() {
	answer := make(chan int)
	go func() {
		answer <- 1
	}()
}

// Prints what is live and the goroutines, as the runtime has them, and then changes neither.
func tell() {
	for count := 0; count < 2000; count++ {
		abandon()
	}
	runtime.GC()
	figures := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/sched/goroutines:goroutines"}}
	if metrics.Read(figures); figures[0].Value.Kind() == metrics.KindBad {
		figures[0].Name = "/memory/classes/heap/objects:bytes"
	}
	metrics.Read(figures)
	fmt.Println(figures[0].Value.Uint64(), figures[1].Value.Uint64())
	time.Sleep(time.Hour)
}

func descend(depth int) byte {
	var frame [4000]byte
	frame[depth%len(frame)] = 1
	time.Sleep(5 * time.Millisecond)
	return descend(depth+1) + frame[depth%777]
}

func main() {
	for count := 0; count < 4000; count++ {
		table = append(table, make([]byte, 4096))
	}
	for timeout == 2*time.Minute {
		last = make([]byte, 8000)
		switch os.Args[1] {
		case "objects":
			remember()
		case "goroutines":
			abandon()
		case "stack":
			descend(0)
		case "tell":
			tell()
		case "timeout":
			timeout++
		}
		time.Sleep(5 * time.Millisecond)
	}
	os.Exit(1)
}
