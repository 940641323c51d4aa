#!/bin/bash
# answers.sh PORT PATH [TEXT]: a health check, for images that have no HTTP client.
set -e
exec 3<>"/dev/tcp/127.0.0.1/$1"
printf 'GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n' "$2" >&3
reply=$(cat <&3)
[[ $reply == HTTP/1.?\ 200* && $reply == *"${3:-}"* ]]
