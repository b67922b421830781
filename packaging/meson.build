data = get_option('datadir')

if meson.can_run_host_binaries()
  custom_target(
    output: 'berth.1',
    command: [berth, '--manual'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
else
  warning(
    'No manual page is installed, since berth prints it and this build cannot run berth.',
    'Name an exe_wrapper in the cross file, or install the output of "berth --manual" as berth.1.',
  )
endif

# Debian's zsh looks in vendor-completions under /usr, and in site-functions under /usr/local.
zsh = get_option('prefix') == '/usr' ? 'vendor-completions' : 'site-functions'
install_data('berth.bash', rename: 'berth', install_dir: data / 'bash-completion/completions')
install_data('berth.zsh', rename: '_berth', install_dir: data / 'zsh' / zsh)
install_data('berth.fish', install_dir: data / 'fish/vendor_completions.d')

install_data('berth-sync.service', install_dir: 'lib/systemd/system')

install_data('../README.md', '../LICENSE', install_dir: data / 'doc/berth')
install_subdir('../docs', install_dir: data / 'doc/berth')
install_subdir('../examples', install_dir: data / 'doc/berth')
