// Gives the price of an item. Usage: prices HOST:PORT
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

func price(reply http.ResponseWriter, request *http.Request) {
	cents := map[string]int{request.URL.Path: 100 * len(request.URL.Path)}
	if err := json.NewEncoder(reply).Encode(cents); err != nil {
		log.Print(err)
	}
}

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(price)))
}
