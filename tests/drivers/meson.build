foreach name : ['bench_rehearsal', 'manager', 'reference', 'registry']
  executable(name, name + '.c', dependencies: core)
endforeach
