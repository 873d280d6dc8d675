workflow "wait" {}
wait "nothing" {} # error: needs run or script
