#!/bin/sh
# A healthy web server, in the current folder. Usage: haproxy.sh PORT
cat >haproxy.cfg <<END
frontend web
  mode http
  timeout client 10s
  bind 127.0.0.1:$1
  http-request return status 200 content-type text/plain lf-string %[path]
END
exec /usr/sbin/haproxy -db -f haproxy.cfg
