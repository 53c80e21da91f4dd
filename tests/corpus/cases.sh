# shellcheck shell=bash
# The runs of the corpus, for record.sh. A truth is `healthy`, the kind of its fault, `planted` with the rate
# of a leak that may be too slow to see, or `unproven` if the run shows nothing.

soak() { heapsoak exec --listen off --out out --duration "$1" --allocators "${allocator:-glibc}" "${@:2}"; }

watched() {
  "${@:2}" &
  sleep 1
  heapsoak watch $! --listen off --out out --duration "$1" || true
  kill $!
}

module() {
  echo "workloads: [{name: $1, module: /srv/programs/heaps.so, params: {do: $1, n: $2}}]" >soak.yaml
  heapsoak run soak.yaml --listen off --out out --calls 200000 --allocators "${allocator:-glibc}"
}

declare -A leaky=([c]=leaky [python]='python3 /srv/programs/leaky.py' [node]='node /srv/programs/leaky.mjs'
  [java]='java -Xmx512m -Xmn32m -cp /srv/programs Leaky')
seed=0

# in_each_language PREFIX HOW DURATION SETTING BYTES_A_SECOND [A PROGRAM TO RUN BESIDE IT]
in_each_language() {
  local truth=planted:$5 language
  [[ $5 != 0 ]] || truth=healthy
  for language in c python node java; do
    local script="exec ${leaky[$language]} $4 $5 $((++seed))" dashes=--
    [[ $2 == soak ]] || dashes='env'
    add "$1-$language-$4-$5" "$truth" "it is written so" "$2" "$3" $dashes sh -c "${6:+$6 & }$script"
  done
}

for rate in 0 20000 1000000; do
  for setting in plain sawtooth cache; do in_each_language quiet soak 30s $setting $rate; done
  in_each_language beside soak 30s plain $rate "${leaky[java]} plain 0 1"
  in_each_language watched watched 30s plain $rate
done
for rate in 0 300000; do
  for setting in plain sawtooth; do in_each_language short soak 8s $setting $rate; done
done

for way in sockets:resource_leak memfd:off_heap_growth unjoined:off_heap_growth zombies:resource_leak \
  copies:off_heap_growth anonymous:off_heap_growth; do
  add "${way%:*}" "${way#*:}" "it is written so" soak 12s -- holdings "${way%:*}"
  add "${way%:*}-fixed" healthy "it is written so" soak 12s -- holdings "${way%:*}" fixed
done
for way in segment file cache waste; do add $way healthy "it is bounded" soak 12s -- holdings $way; done
add batch healthy "it frees all before it exits" soak 12s -- jobs gather
add batches healthy "it frees each batch" soak 12s -- jobs gather-again
add batch-that-keeps leak "it keeps a tenth" soak 12s -- jobs gather 10
for end in fail:crash killed:crash stopped:healthy sound:healthy; do
  add "workers-${end%:*}" "${end#*:}" "it is written so" soak 12s -- fates workers "${end%:*}"
done
add helpers healthy "none lives half a second" soak 12s -- fates helpers
add deadlock hang "it is written so" soak 12s -- fates locking crosswise
add contention healthy "it is written so" soak 12s -- fates locking
add array healthy "it fits its limit" soak 12s -- fates array 280
add reservation off_heap_growth "nothing bounds it" soak 12s -- fates reservation
mkdir /dev/shm/kept /dev/shm/rotated
add kept-files off_heap_growth "it is written so" soak 12s -- fates keeps-files /dev/shm/kept
add rotated-files healthy "it is written so" soak 12s -- fates rotates-files /dev/shm/rotated
requests='sh -c "while curl -s http://127.0.0.1:{port}/; do sleep 0.02; done"'
add errors unproven "its replies are 503" soak 12s --load "$requests" -- prefork '{port}' errors
add unreached unproven "its load only sleeps" soak 12s --load 'sleep 0.2' -- prefork '{port}' ok
add crashing-workers crash "it is written so" soak 12s --load "$requests" -- prefork '{port}' segv
finish

# in_runtime NAME 'WAY:TRUTH...' COMMAND...
in_runtime() {
  local way
  for way in healthy:healthy objects:off_heap_growth $2; do
    add "$1-${way%:*}" "${way#*:}" "it is written so" soak 30s -- "${@:3}" "${way%:*}"
  done
}
in_runtime go goroutines:resource_leak go-service
in_runtime node 'worker:off_heap_growth buffers:leak' node /srv/programs/runtimes/service.cjs
in_runtime python '' python3 /srv/programs/runtimes/service.py
in_runtime ruby '' ruby /srv/programs/runtimes/service.rb
in_runtime php '' php /srv/programs/runtimes/service.php
in_runtime java 'classes:off_heap_growth unclosed:leak' java -Xmx200m -cp /srv/programs Service
finish

for allocator in glibc mimalloc; do
  for shape in churn:0 sawtooth:9000 wander:0 touch-gradually:100; do
    add "module-${shape%:*}-$allocator" healthy "it is bounded" module "${shape%:*}" "${shape#*:}"
  done
  add "module-tiny-leak-$allocator" leak "it is written so" module tiny-leak 100
  add "module-doubling-$allocator" leak "it is written so" module doubling-vector 200000
  add "module-pages-$allocator" off_heap_growth "it is written so" module map-pages 64
done
allocator=glibc
add module-aligned fragmentation "glibc before 2.38 reuses no aligned block" module aligned-churn 0
finish

# serve NAME TRUTH KNOWN_BY 'PROTOCOL [KEYS]' COMMAND...
serve() {
  local protocol keys
  read -r protocol keys <<<"$4"
  add "$1" "$2" "$3" soak 2m --load "python3 /srv/programs/load.py $protocol {port} $keys" -- "${@:5}" '{port}'
}
bounded="its load repeats 500 keys"
redis=(redis-server --bind 127.0.0.1 --save '' --port)
serve nginx healthy "$bounded" http nginx.sh
serve haproxy healthy "$bounded" http haproxy.sh
serve memcached healthy "$bounded" memcached memcached -u nobody -l 127.0.0.1 -p
serve redis healthy "$bounded" redis "${redis[@]}"
serve redis-new-keys leak "each key is new" 'redis 1000000000' "${redis[@]}"
serve python healthy "$bounded" http python3 /srv/programs/service.py
serve node healthy "$bounded" http node /srv/programs/service.mjs
serve java healthy "$bounded" http java -Xmx128m /srv/programs/Service.java
postgresql.sh make >/dev/null
add postgresql healthy "pgbench keeps to its tables" soak 2m --stop-signal INT --load 'postgresql.sh load {port}' \
  --ready 'command:postgresql.sh ready {port}' -- postgresql.sh serve '{port}'
in_each_language long soak 2m sawtooth 100000
finish

busy=()
for _ in $(seq $((2 * $(nproc)))); do
  yes >/dev/null &
  busy+=($!)
done
for allocator in jemalloc tcmalloc; do
  for rate in 0 500000; do
    in_each_language "overloaded-$allocator" soak 20s "$([[ $allocator == jemalloc ]] && echo sawtooth || echo cache)" $rate
  done
done
finish
kill "${busy[@]}"
