drivers = ['bench_rehearsal', 'build', 'manager', 'monitor', 'registry', 'schedules']
if get_option('provider')
  drivers += 'reference'
endif

foreach name : drivers
  executable(name, name + '.c', dependencies: core)
endforeach
