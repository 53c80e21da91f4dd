// As ../routes.c. Usage: server PORT BYTES [HOW:ROUTE...]
package main

import (
	"fmt"
	"log"
	"math/rand"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
)

var (
	lock         sync.Mutex
	size, _      = strconv.Atoi(os.Args[2])
	planted      = map[string]bool{}
	signature    = fmt.Sprintf("f%07df", os.Getpid())
	hoard        [][]byte
	seen         = map[string][]byte{}
	items        = map[string][]byte{}
	cache        [300][]byte
	made, cached int
)

func serveRoute(request *http.Request, route, id string) {
	holds := map[string]bool{
		"always":  true,
		"session": strings.Contains(request.Header.Get("Cookie"), signature),
		"header":  request.Header.Get("X-Debug") != "",
		"query":   request.URL.Query().Has("trace"),
	}
	for how, held := range holds {
		if held && planted[how+":"+route] {
			hoard = append(hoard, make([]byte, size))
		}
	}
	if planted["new:"+route] && seen[id] == nil {
		seen[id] = make([]byte, size)
	}
}

func serve(reply http.ResponseWriter, request *http.Request) {
	lock.Lock()
	defer lock.Unlock()
	segments := strings.Split(request.URL.Path, "/")
	switch {
	case segments[1] == "api":
		serveRoute(request, segments[2][1:], segments[3])
	case segments[1] == "cached":
		cache[cached%len(cache)] = make([]byte, 1000)
		cached++
	case segments[1] == "login":
		reply.Header().Set("Set-Cookie", fmt.Sprintf("sid=%x%s; Path=/", rand.Uint32(), signature))
	case request.Method == "POST":
		made++
		items[strconv.Itoa(made)] = make([]byte, 5000)
		fmt.Fprintf(reply, `{"id": %d}`, made)
	case items[segments[2]] != nil:
		delete(items, segments[2])
	default:
		reply.WriteHeader(http.StatusNotFound)
	}
}

func main() {
	for _, each := range os.Args[3:] {
		planted[each] = true
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(serve)))
}
