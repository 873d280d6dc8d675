#!/bin/sh
# A stand-in for a coding agent, for the tour. It is no model: it reads flow's
# request on stdin, is sloppy until the request holds feedback, and answers in JSON.
set -eu

request=$(cat)
name=$(printf '%s\n' "$request" | sed -n '/^# name$/{n;n;p;q;}')

case $request in
*"
# Feedback
"*) greeting="Hello, $name!" ;;
*) greeting="helo $name" ;;
esac

sleep 1 # as if it were thinking
printf '%s\n' "$greeting" >greeting.txt
printf '{"greeting": "%s"}\n' "$(printf '%s' "$greeting" | tr '\t' ' ' | sed 's/[\\"]/\\&/g')"
