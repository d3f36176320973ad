// Criteria for the model of theatre.csv, learned with --waits wait,receive,return,hold,idle,take
A[] not deadlock
E<> surgeon.return and nurse.take
A[] surgeon.work imply nurse.idle
A[] nurse.pick imply nurse.clock <= 3
