plugin_messages = custom_target(
  'plugin-messages',
  input: 'plugin.proto',
  output: ['plugin.pb-c.c', 'plugin.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

library_sources += plugin_messages
library_sources += files(
  'block.c',
  'call.c',
  'channel.c',
  'forms.c',
  'grpc.c',
  'install.c',
  'mapping.c',
  'message.c',
  'objects.c',
  'protocol.c',
  'provider.c',
  'providers.c',
  'resources/files.c',
  'resources/network.c',
  'resources/service/apply.c',
  'resources/service/fit.c',
  'resources/service/plan.c',
  'resources/service/schema.c',
  'schema.c',
  'server.c',
  'trial.c',
  'value.c',
)
