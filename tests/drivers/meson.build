foreach name : ['bench_rehearsal', 'manager', 'registry']
  executable(name, name + '.c', dependencies: core)
endforeach
