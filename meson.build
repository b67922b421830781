project(
  'berth', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DBERTH_VERSION="@0@"'.format(meson.project_version()),
  compiler.get_supported_arguments(
    '-fstack-protector-strong',
    '-Wconversion',
    '-Wformat=2',
    '-Wimplicit-fallthrough',
    '-Wmissing-prototypes',
    '-Wpointer-arith',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    # Tables leave out the columns that are zero.
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
if get_option('fuzzing')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

# Terraform names platforms as Go does.
family = host_machine.cpu_family()
go_names = {'x86_64': 'amd64', 'x86': '386', 'aarch64': 'arm64', 'loongarch64': 'loong64'}
if host_machine.endian() == 'little'
  go_names += {'ppc64': 'ppc64le'}
endif
add_project_arguments(
  '-DBERTH_PLUGIN_PLATFORM="@0@_@1@"'.format(host_machine.system(), go_names.get(family, family)),
  language: 'c',
)

libraries = [
  dependency('glib-2.0', version: '>= 2.68', include_type: 'system'),
  dependency('gmp'),
  dependency('jansson', version: '>= 2.14'),
  dependency('libcrypto'),
  dependency('libcurl', version: '>= 7.77'),
  dependency('libevent_core', version: '>= 2.1.12'),
  dependency('libevent_extra'),
  dependency('libnghttp2', version: '>= 1.40'),
  dependency('libpcre2-8', version: '>= 10.30'),
  dependency('libprotobuf-c', version: '>= 1.3'),
  dependency('libssl'),
  dependency('mpfr', version: '>= 4.0'),
  dependency('msgpack-c', 'msgpack', include_type: 'system'),
  dependency('sqlite3', version: '>= 3.24'),
  dependency('threads'),
  dependency('yaml-0.1'),
  dependency('zlib'),
]

subdir('src')
berth = executable('berth', cli_sources, dependencies: core, install: true)
subdir('packaging')

subdir('tests/unit')
subdir('tests/drivers')
subdir('tests/fuzz')
