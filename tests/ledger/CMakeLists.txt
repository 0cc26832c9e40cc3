# The benchmark's bots are the native clients of http.test.mjs.
add_dependencies(ledger_play_test bench_ledger_players)
