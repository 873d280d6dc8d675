# A program's side effect: its stage, its visit, and how many records the journal had when it ran.
records=$(wc -l < "$FLOW_RUN_FILES/../events.jsonl")
echo "$FLOW_STAGE $VISIT $records" >> "$HOME/effects"
