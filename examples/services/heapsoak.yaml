# Four services in four languages, each with what it needs beside it: heapsoak run examples/services/heapsoak.yaml
# On Debian 12 it needs curl, golang-go, puma, ruby-sinatra, php-fpm, php-sqlite3, nginx-light, gunicorn,
# python3-flask, python3-redis and redis-server.
duration: 3m
jobs: 8
allocators: [glibc]
workloads:
  - name: prices
    folder: prices
    setup: go build -o {dir}/prices main.go
    command: "{dir}/prices 127.0.0.1:{port}"
    load: curl -sSf --rate 100/s http://127.0.0.1:{port}/price/[1-500]

  - name: orders
    folder: orders
    allocators: [jemalloc]
    command: puma -q -e production -b tcp://127.0.0.1:{port} config.ru
    loads:
      browse: curl -sSf --rate 100/s http://127.0.0.1:{port}/orders/[1-200]
      buy: curl -sSf --rate 100/s -d item=tea http://127.0.0.1:{port}/orders/[1-50]

  - name: pages
    folder: pages
    files: {fpm.conf: pages/fpm.conf.in, nginx.conf: pages/nginx.conf.in, index.php: pages/index.php}
    command: /usr/sbin/php-fpm8.2 --nodaemonize --allow-to-run-as-root --fpm-config {dir}/fpm.conf
    services:
      web: /usr/sbin/nginx -e stderr -c {dir}/nginx.conf
    load: curl -sSf --rate 100/s http://127.0.0.1:{port.web}/page/[1-500]

  - name: carts
    folder: carts
    command: gunicorn -b 127.0.0.1:{port} app:app
    env: {REDIS_URL: "redis://127.0.0.1:{port.cache}", PYTHONDONTWRITEBYTECODE: 1}
    services:
      cache: redis-server --port {port.cache} --bind 127.0.0.1 --dir {dir}
    setup: redis-cli -p {port.cache} set currency EUR
    load: curl -sSf --rate 100/s http://127.0.0.1:{port}/cart/[1-500]
