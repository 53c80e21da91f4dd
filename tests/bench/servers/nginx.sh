#!/bin/sh
# A healthy web server, in the current folder. Usage: nginx.sh PORT
cat >nginx.conf <<END
daemon off; pid nginx.pid; worker_processes 2; events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen 127.0.0.1:$1; return 200 \$uri; }
}
END
exec /usr/sbin/nginx -p . -e stderr -c nginx.conf
