# Templates, and what OpenTofu's templatefile() makes of them with these variables.
# `make test` holds berth to this table, and `make opentofu` holds OpenTofu to it.
variables:
  name: "web"
  port: 8080
  ratio: 0.1
  "on": true
  "off": false
  nothing: null
  empty: ""
  digits: "42"
  hosts: ["a.example", "b.example", "c.example"]
  none: []
  labels: {"tier": "front", "app": "shop", "Zone": "1"}
  users: [{"name": "ann", "role": "admin", "ports": [22, 80]}, {"name": "bob", "role": "dev", "ports": [443]}, {"name": "cy", "role": "dev", "ports": []}]
  lines: "one\ntwo\n\nfour\n"
  accented: "Größe ñandú"
  dash-name: "dashed"
  big: 9007199254740993

rendered:
  # Text and escapes
  - template: "plain text\n"
    output: "plain text\n"
  - template: "${name}:${port}\n"
    output: "web:8080\n"
  - template: "$${name} %%{ if } $$ %% $ % $name {} $(pwd)\n"
    output: "${name} %{ if } $$ %% $ % $name {} $(pwd)\n"
  - template: '$$${name} $$$${name}'
    output: '$${name} $$${name}'
  - template: '%%%{ if on }x'
    output: '%%{ if on }x'
  - template: '100% ${name}$'
    output: '100% web$'
  - template: '$${~ a ~} %%{~ b'
    output: '${~ a ~} %{~ b'
  - template: 'back\slash \n "quoted" ${name}'
    output: 'back\slash \n "quoted" web'
  - template: "a\r\n${name}\r\n"
    output: "a\r\nweb\r\n"
  - template: '${accented} 日本語 🙂'
    output: 'Größe ñandú 日本語 🙂'
  - template: "${ name }${\n  port\n}"
    output: 'web8080'
  - template: '${dash-name}'
    output: 'dashed'
  - template: "${name /* a comment */}${port # another\n}${on // a third\n}"
    output: 'web8080true'
  - template: '${"a\tb\n\"c\"\\ \u00e9 \U0001F642"}'
    output: "a\tb\n\"c\"\\ é \U0001F642"
  - template: '${"$${a} %%{b} $ % $$"}'
    output: '${a} %{b} $ % $$'
  - template: '${"in ${"ner ${name}"}"}'
    output: 'in ner web'
  - template: '${"%{ if on }yes%{ else }no%{ endif }"}'
    output: 'yes'
  - template: ''
    output: ''
  - template: "\uFEFFmark ${name}"
    output: 'mark web'
  - template: "e\u0301 ${name}"
    output: 'é web'

  # Directives and stripping
  - template: '%{ if on }yes%{ endif }|%{ if off }yes%{ endif }'
    output: 'yes|'
  - template: '%{ if off }a%{ else }%{ if on }b%{ else }c%{ endif }%{ endif }'
    output: 'b'
  - template: '%{if "true"}text%{endif}'
    output: 'text'
  - template: '%{ for h in hosts }${h},%{ endfor }'
    output: 'a.example,b.example,c.example,'
  - template: '%{ for i, h in hosts }${i}=${h} %{ endfor }'
    output: '0=a.example 1=b.example 2=c.example '
  - template: '%{ for k, v in labels }${k}=${v};%{ endfor }'
    output: 'Zone=1;app=shop;tier=front;'
  - template: '%{ for v in labels }${v} %{ endfor }'
    output: '1 shop front '
  - template: '[%{ for x in none }${x}%{ endfor }]'
    output: '[]'
  - template: '%{ for k, v in toset(["b", "a", "b"]) }${k}${v}%{ endfor }'
    output: 'aabb'
  - template: '%{ for name in hosts }${name} %{ endfor }${name}'
    output: 'a.example b.example c.example web'
  - template: '%{ for u in users }%{ for p in u.ports }${u.name}:${p} %{ endfor }%{ endfor }'
    output: 'ann:22 ann:80 bob:443 '
  - template: "upstream {\n%{ for h in hosts ~}\n  server ${h}:${port};\n%{ endfor ~}\n}\n"
    output: "upstream {\n  server a.example:8080;\n  server b.example:8080;\n  server c.example:8080;\n}\n"
  - template: "a:\n  %{~ for h in hosts ~}\n  - ${h}\n  %{~ endfor ~}\nb\n"
    output: "a:\n  - a.example\n  - b.example\n  - c.example\nb\n"
  - template: "a\n%{~ if on }\nb\n%{~ endif }\nc"
    output: "a\nb\nc"
  - template: "a\n\n\n${~ name ~}\n\n\nb"
    output: "a\n\nweb\n\nb"
  - template: "a  \t${~ name ~}\t  b"
    output: 'awebb'
  - template: "a  \n  ${~ name ~}  \n  b"
    output: "a  \nweb  b"
  - template: "%{ if on ~}\r\na\r\n%{~ else ~}\r\nb\r\n%{ endif ~}\r\nc"
    output: 'ac'
  - template: '${"a \n ${~ name ~} \n b"}'
    output: 'awebb'
  - template: '${name ~}${port} x'
    output: 'web8080 x'
  - template: '${name ~} ${~ port}'
    output: 'web8080'

  # Numbers and operators
  - template: '${1 + 2 * 3} ${(1 + 2) * 3} ${10 - 2 - 3} ${2 * -3} ${- -1}'
    output: '7 9 5 -6 1'
  - template: '${7 / 2} ${7 % 3} ${-7 % 3} ${7.5 % 2} ${7 % 0}'
    output: '3.5 1 -1 1.5 7'
  - template: '${0.1 + 0.2}'
    output: '0.3'
  - template: '${1 / 3}'
    output: '0.33333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333333335'
  - template: '${ratio} ${ratio * 3} ${port * ratio}'
    output: '0.1 0.3 808'
  - template: '${100 * 1.1} ${1024 * 0.7} ${floor(100 * 0.29)}'
    output: '110 716.8 29'
  - template: '${1e3} ${1.50} ${007} ${1e-7} ${1.5E+30} ${-0}'
    output: '1000 1.5 7 0.0000001 1500000000000000000000000000000 -0'
  - template: '${big} ${big + 1} ${big * big}'
    output: '9007199254740993 9007199254740994 81129638414606699710187514626049'
  - template: '${digits + 1} ${"1.5" * "2"} ${"-3" + 0} ${".5" + "5."}'
    output: '43 3 -3 5.5'
  - template: '${1 < 2} ${2 <= 2} ${3 > 4} ${digits >= 42}'
    output: 'true true false true'
  - template: '${1 == 1.0} ${1 == "1"} ${name != "db"} ${nothing == null} ${name == null}'
    output: 'true false true true false'
  - template: '${[1, "a"] == [1, "a"]} ${{a = 1} == {a = 2}} ${none == []}'
    output: 'true false true'
  - template: '${on && off} ${on || off} ${!on} ${!off && on || off} ${1 + 1 == 2 && 2 < 3}'
    output: 'false true false true true'
  - template: '${nothing != null && nothing.a == 1} ${nothing == null || nothing.a == 1}'
    output: 'false true'
  - template: '${on ? "a" : "b"}${off ? "a" : on ? "b" : "c"}'
    output: 'ab'
  - template: '${jsonencode([on ? 1 : "a", on ? 1 : null, off ? "a" : true])}'
    output: '["1",1,"true"]'
  - template: '${jsonencode([on ? [1] : ["a", "b"], on ? {a = 1} : {b = "x"}, on ? [1, 2] : ["a", 3], off ? hosts : []])}'
    output: '[["1"],{"a":"1"},["1",2],[]]'
  - template: '${off ? hosts[9] : "safe"}'
    output: 'safe'
  - template: '${port -1} ${port - 1}'
    output: '8079 8079'

  # Lists and maps
  - template: '${hosts[0]} ${hosts[1 + 1]} ${hosts["1"]} ${hosts.0}'
    output: 'a.example c.example b.example a.example'
  - template: '${labels.app} ${labels["tier"]} ${users[0].ports[1]} ${users.1.name}'
    output: 'shop front 80 bob'
  - template: '${[1, 2, 3,][2]} ${{a = 1, "b c" : 2}["b c"]}'
    output: '3 2'
  - template: '${jsonencode({(name) = 1, name = 2, "${name}x" = 3, 4 = 5, true = 6})}'
    output: '{"4":5,"name":2,"true":6,"web":1,"webx":3}'
  - template: "${jsonencode({\n  a = 1\n  b = [\n    2,\n    3\n  ]\n  c = (4\n + 1) # sum\n\n  d = {}\n})}"
    output: '{"a":1,"b":[2,3],"c":5,"d":{}}'
  - template: '${jsonencode([for h in hosts : upper(h) if h != "b.example"])}'
    output: '["A.EXAMPLE","C.EXAMPLE"]'
  - template: '${jsonencode({for u in users : u.name => u.role})}'
    output: '{"ann":"admin","bob":"dev","cy":"dev"}'
  - template: '${jsonencode({for u in users : u.role => u.name...})}'
    output: '{"admin":["ann"],"dev":["bob","cy"]}'
  - template: '${jsonencode([for k, v in labels : "${k}=${v}"])}'
    output: '["Zone=1","app=shop","tier=front"]'
  - template: '${jsonencode([users[*].name, users.*.role, name[*], nothing[*]])}'
    output: '[["ann","bob","cy"],["admin","dev","dev"],["web"],[]]'
  - template: '${jsonencode([users[*].ports[*], users.*.ports[0], users[*]["name"]])}'
    output: '[[[22,80],[443],[]],[22,80],["ann","bob","cy"]]'
  - template: '${jsonencode("${hosts}")}'
    output: '["a.example","b.example","c.example"]'
  - template: '${max([1, 5, 3]...)} ${format("%s-%s", ["a", "b"]...)}'
    output: '5 a-b'

  # Strings
  - template: '${upper(accented)} ${lower("ÀB İ")} ${title("hello wORLD a-b a_b it''s élan")}'
    output: 'GRÖßE ÑANDÚ àb i Hello WORLD A-B A_b It''S Élan'
  - template: '[${trimspace(" \t a b \n\u00a0")}] [${chomp("a\n\r\n\n")}] [${chomp("a \n b")}]'
    output: "[a b] [a] [a \n b]"
  - template: '${trim("?!a?b!", "!?")} ${trimprefix("aab", "a")} ${trimsuffix("a.txt", ".txt")} ${trimprefix("a", "b")}'
    output: 'a?b ab a a'
  - template: "key: |\n  ${indent(2, lines)}end"
    output: "key: |\n  one\n  two\n  \n  four\n  end"
  - template: '${indent(0, lines)}${indent(4, "one line")}'
    output: "one\ntwo\n\nfour\none line"
  - template: '${join(", ", hosts)}|${join("-", [1, true], ["x"])}|${join(",", none)}'
    output: 'a.example, b.example, c.example|1-true-x|'
  - template: '${jsonencode([split(",", "a,,b,"), split(",", ""), split("", "añb"), split("", ""), split("ab", "1ab2")])}'
    output: '[["a","","b",""],[""],["a","ñ","b"],[],["1","2"]]'
  - template: '${replace("a.b.c", ".", "--")} ${replace("abc", "", "$1")} ${replace("a/b", "/", "_")} ${replace("aaa", "aa", "b")}'
    output: 'a--b--c $1a$1b$1c$1 a_b ba'
  - template: '${replace("host-12", "/([a-z]+)-(\\d+)/", "$2:$${1}x $1x $$ $")}'
    output: '12:hostx  $ $'
  - template: '${replace("baaac", "/a*/", "-")} ${replace("añb", "/./", "x")} ${replace(accented, "/\\w+/", "w")}'
    output: '-b-c- xxx wößw ñwú'
  - template: '${replace(lines, "/(?m)^/", "# ")}|${replace(lines, "/r$/", "R")}'
    output: "# one\n# two\n# \n# four\n# |one\ntwo\n\nfour\n"
  - template: '${replace("a=b", "/(?P<key>\\w)=(?P<value>\\w)/", "$value=$key")}'
    output: 'b=a'
  - template: '${regex("[0-9]+", "ab123c4")} ${jsonencode(regex("(a)(x)?(b)", "ab"))} ${jsonencode(regex("(?P<h>[^:]+):(?P<p>\\d+)", "db:5432"))}'
    output: '123 ["a",null,"b"] {"h":"db","p":"5432"}'
  - template: '${jsonencode([regexall("[a-z]+", "ab 1 cd"), regexall("x", "a"), regexall("(.)=(.)", "a=1,b=2")])}'
    output: '[["ab","cd"],[],[["a","1"],["b","2"]]]'
  - template: '${substr("hello", 1, 3)} ${substr("hello", -3, -1)} ${substr(accented, 2, 2)} [${substr("a", 5, 1)}] ${substr("abc", 1, 99)} [${substr("abc", 1, 0)}] ${substr("abc", -9, 2)}'
    output: 'ell llo öß [] bc [] ab'
  - template: "${strrev(\"añb\")} ${length(accented)} ${length(\"\U0001F44D\U0001F3FD\U0001F1E9\U0001F1EA\U0001F1EB\U0001F1F7\")} ${length(\"\U0001F469‍\U0001F469‍\U0001F467\")} ${length(\"a\\r\\n\")}"
    output: 'bña 11 3 1 2'
  - template: '${startswith(name, "w")} ${endswith(name, "w")} ${strcontains(name, "e")} ${upper(port)}'
    output: 'true false true 8080'

  # format
  - template: '${format("%s:%d 100%%", name, port)}'
    output: 'web:8080 100%'
  - template: '${format("[%6s][%-6s][%.2s][%06s][%5.1s]", name, name, name, name, accented)}'
    output: '[   web][web   ][we][000web][    G]'
  - template: '${format("[%5d][%-5d][%05d][%+d][% d][%05d][%.3d][%6.3d]", 42, 42, 42, 42, 42, -42, 7, -7)}'
    output: '[   42][42   ][00042][+42][ 42][-0042][007][  -007]'
  - template: '${format("%b %o %x %X %#x %#o %04x %x", 5, 8, 255, 255, 255, 8, 10, -255)}'
    output: '101 10 ff FF 0xff 010 000a -ff'
  - template: '${format("%f %.2f %8.3f %-8.1f| %08.2f %+.0f %.0f", 1.5, 2 / 3, 3.14159, 2.25, -1.5, 2.5, 3.5)}'
    output: '1.500000 0.67    3.142 2.2     | -0001.50 +2 4'
  - template: '${format("%e %.2E %g %g %G %.3g", 1234.5, 0.00012, 0.5, 1e21, 1e-7, 1234.5)}'
    output: '1.234500e+03 1.20E-04 0.5 1e+21 1E-07 1.23e+03'
  - template: '${format("%v %v %v %v %v %v", name, port, on, hosts, labels, nothing)}'
    output: 'web 8080 true ["a.example","b.example","c.example"] {"Zone":"1","app":"shop","tier":"front"} null'
  - template: '${format("%v %v %v %v %v", 1000000, 999999, 0.0001, 0.00001, 12345678.5)}'
    output: '1e+06 999999 0.0001 1e-05 1.23456785e+07'
  - template: '${format("%#v %q %t %6v|%-6v|%6t", name, "a\"<b>", on, 1.5, name, on)}'
    output: '"web" "a\"\u003cb\u003e" true    1.5|web   |true'
  - template: '${format("%[2]s %[1]s %s", "a", "b")} ${format("%d %s", digits, port)} ${format("%d", 1e30)}'
    output: 'b a b 42 8080 1000000000000000000000000000000'
  - template: '${join(" ", formatlist("%s:%d", hosts, port))} ${jsonencode([formatlist("%s=%s", keys(labels), values(labels)), formatlist("%s", none), formatlist("%s", "a")])}'
    output: 'a.example:8080 b.example:8080 c.example:8080 [["Zone=1","app=shop","tier=front"],[],["a"]]'

  # Functions on collections
  - template: '${length(hosts)} ${length(labels)} ${length(none)} ${length("")}'
    output: '3 3 0 0'
  - template: '${lookup(labels, "app", "x")} ${lookup(labels, "no", "x")} ${lookup(labels, "tier")} ${lookup(labels, "no", null) == null}'
    output: 'shop x front true'
  - template: '${contains(hosts, "a.example")} ${contains([1], "1")} ${contains(none, 1)} ${index(hosts, "c.example")}'
    output: 'true false false 2'
  - template: '${jsonencode([keys(labels), values(labels), keys({})])}'
    output: '[["Zone","app","tier"],["1","shop","front"],[]]'
  - template: '${coalesce(empty, nothing, name)} ${jsonencode([coalesce(1, "a"), coalesce(null, 0), coalescelist(none, [1])])}'
    output: 'web ["1",0,[1]]'
  - template: '${jsonencode([compact(["a", "", null, 1]), concat(hosts, [1], none), distinct([2, 1, 2]), distinct([1, "1"])])}'
    output: '[["a","1"],["a.example","b.example","c.example",1],[2,1],["1"]]'
  - template: '${element(hosts, 1)} ${element(hosts, 4)} ${element(hosts, -1)} ${one(["x"])} ${one(none) == null}'
    output: 'b.example b.example c.example x true'
  - template: '${jsonencode([flatten([[1, [2]], 3, []]), reverse([1, "a"]), slice(hosts, 1, 3), sort(["b", "A", 10, 9])])}'
    output: '[[1,2,3],["a",1],["b.example","c.example"],["10","9","A","b"]]'
  - template: '${jsonencode([chunklist([1, 2, 3], 2), chunklist([1, 2], 0), chunklist(none, 2)])}'
    output: '[[[1,2],[3]],[[1,2]],[]]'
  - template: '${jsonencode([merge(labels, {app = "x", new = [1]}, null), merge(), zipmap(["a", "b"], [1, "x"])])}'
    output: '[{"Zone":"1","app":"x","new":[1],"tier":"front"},{},{"a":1,"b":"x"}]'
  - template: '${jsonencode([range(3), range(1, 4), range(3, 0), range(0, 1, 0.25), range(0), range(10, 0, -5)])}'
    output: '[[0,1,2],[1,2,3],[3,2,1],[0,0.25,0.5,0.75],[],[10,5]]'
  - template: '${alltrue([on, "true"])} ${alltrue(none)} ${anytrue([off, null])} ${anytrue([off, on])} ${sum([1, 2.5, "3"])}'
    output: 'true true false true 6.5'
  - template: '${jsonencode([toset([10, 9, 10]), tolist([1, "a"]), tomap({a = 1, b = "x"}), setunion(["b"], ["a", "b"]), tolist(toset(hosts))[0]])}'
    output: '[[9,10],["1","a"],{"a":"1","b":"x"},["a","b"],"a.example"]'
  - template: '${jsonencode([tostring(1), tonumber("1.50"), tobool("false"), tostring(null)])}'
    output: '["1",1.5,false,null]'
  - template: '${try(labels.missing, hosts[7], "default")} ${try(labels.app, "x")} ${can(labels.app)} ${can(tonumber(name))}'
    output: 'default shop true false'

  # Functions on numbers and networks
  - template: '${abs(-1.5)} ${ceil(1.1)} ${floor(-1.1)} ${ceil(-0.5)} ${min(3, 1, 2)} ${max(3, "4")} ${signum(-9)}'
    output: '1.5 2 -2 0 1 4 -1'
  - template: '${pow(2, 10)} ${pow(2, 0.5)} ${pow(2, 64)} ${parseint("ff", 16)} ${parseint("-0101", 2)}'
    output: '1024 1.4142135623730951 18446744073709550000 255 -5'
  - template: '${cidrhost("10.3.0.0/16", 10)} ${cidrhost("10.3.7.9/24", -2)} ${cidrhost("fd00::/64", 258)}'
    output: '10.3.0.10 10.3.7.254 fd00::102'
  - template: '${cidrsubnet("10.0.0.0/16", 8, 2)} ${cidrsubnet("fd00:1::/56", 8, 255)} ${cidrnetmask("172.16.0.0/12")}'
    output: '10.0.2.0/24 fd00:1:0:ff::/64 255.240.0.0'

  # Encodings
  - template: '${jsonencode(users)}'
    output: '[{"name":"ann","ports":[22,80],"role":"admin"},{"name":"bob","ports":[443],"role":"dev"},{"name":"cy","ports":[],"role":"dev"}]'
  - template: '${jsonencode(["<a href=\"x\">&\\/", lines, accented, "\u0001\u0008\u000c\u007f\u2028🙂", 1e21, ratio, nothing, {}, []])}'
    output: "[\"\\u003ca href=\\\"x\\\"\\u003e\\u0026\\\\/\",\"one\\ntwo\\n\\nfour\\n\",\"Größe ñandú\",\"\\u0001\\b\\f\x7F\\u2028\U0001F642\",1000000000000000000000,0.1,null,{},[]]"
  - template: '${jsondecode("{\"a\": [1.5, {\"b\": \"\\u00e9\"}]}").a[1].b} ${jsondecode("0.1") + 1}'
    output: 'é 1.1'
  - template: '${yamlencode(users)}'
    output: "- \"name\": \"ann\"\n  \"ports\":\n  - 22\n  - 80\n  \"role\": \"admin\"\n- \"name\": \"bob\"\n  \"ports\":\n  - 443\n  \"role\": \"dev\"\n- \"name\": \"cy\"\n  \"ports\": []\n  \"role\": \"dev\"\n"
  - template: '${yamlencode({a = {b = {c = [[1, 2], [], {}]}}, n = null, t = true, s = "true", e = "", r = ratio})}'
    output: "\"a\":\n  \"b\":\n    \"c\":\n    - - 1\n      - 2\n    - []\n    - {}\n\"e\": \"\"\n\"n\": null\n\"r\": 0.1\n\"s\": \"true\"\n\"t\": true\n"
  - template: '${yamlencode({text = lines, cut = "a\nb", kept = "a\n\n", led = " a\nb", trailing = "a \nb", z = 1})}'
    output: "\"cut\": |-\n  a\n  b\n\"kept\": |+\n  a\n\n\"led\": |2-\n   a\n  b\n\"text\": |\n  one\n  two\n\n  four\n\"trailing\": \"a \\nb\"\n\"z\": 1\n"
  - template: '${yamlencode({last = "a\n\n"})}'
    output: "\"last\": |+\n  a\n\n"
  - template: '${yamlencode(name)}${yamlencode(port)}${yamlencode(null)}${yamlencode(none)}${yamlencode({})}${yamlencode(lines)}'
    output: "\"web\"\n8080\n...\nnull\n...\n[]\n{}\n|\n  one\n  two\n\n  four\n"
  - template: '${yamlencode({long = join(" ", range(60)), list = [join(" ", range(40))]})}'
    output: "\"list\":\n- \"0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29\n  30 31 32 33 34 35 36 37 38 39\"\n\"long\": \"0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27\n  28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54\n  55 56 57 58 59\"\n"
  - template: '${yamlencode([accented, "🙂", "tab\t\"q\"\\", "\u0085\u00a0", "a\r\nb", {"two\nlines" = 1}])}'
    output: "- \"Größe ñandú\"\n- \"\\U0001F642\"\n- \"tab\\t\\\"q\\\"\\\\\"\n- \"\\N \"\n- \"a\\r\\nb\"\n- ? |-\n    two\n    lines\n  : 1\n"
  - template: "spec:\n  ${indent(2, chomp(yamlencode(labels)))}\n"
    output: "spec:\n  \"Zone\": \"1\"\n  \"app\": \"shop\"\n  \"tier\": \"front\"\n"
  - template: '${base64encode(accented)} ${base64encode("")} ${base64decode("w6k=")} ${base64decode("aGVs\nbG8=")}[${base64decode("")}]'
    output: 'R3LDtsOfZSDDsWFuZMO6  é hello[]'
  - template: '${urlencode("a b&c=d/é~_.-*+")}'
    output: 'a+b%26c%3Dd%2F%C3%A9~_.-%2A%2B'
  - template: '${sha256(name)} ${sha1(name)} ${md5(name)}'
    output: '4b5e57f6eb2f42b9039b3d1e13929295f231749c510cbe341cd68036d9af97e2 ca84d1343b96baa8137c943ed1860e522cacb238 2567a5ec9705eb7ac2c984033e06189d'
  - template: '${sha512("")} ${base64sha256(name)} ${base64sha512(name)}'
    output: 'cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e S15X9usvQrkDmz0eE5KSlfIxdJxRDL40HNaANtmvl+I= y+rY/mQPTUqaNDVtuiLp9MRAIztNE6eAy/Bnv8bpu7s+INqEtbAAcO79oIg65pdKW5Ymk4OGYJqd8VjMjkh0Pg=='

# OpenTofu refuses these too. The error is how berth's message starts, after the file's name.
refused:
  - template: "a\n  ${nmae}"
    error: '2:5: error: unknown variable "nmae"; did you mean "name"?'
  - template: '%{ if off }${missing}%{ endif }'
    error: '1:14: error: unknown variable "missing"'
  - template: '${try(missing, 1)}'
    error: '1:7: error: unknown variable "missing"'
  - template: '%{ for h in hosts }%{ endfor }${h}'
    error: '1:33: error: unknown variable "h"'
  - template: 'é ${uper(name)}'
    error: '1:5: error: unknown function "uper"; did you mean "upper"?'
  - template: '${HOME:-x}'
    error: '1:3: error: unknown variable "HOME"; give it a value, or for a literal "${" write "$${"'
  - template: 'a ${name'
    error: '1:3: error: this "${" is not closed'
  - template: '${}'
    error: '1:3: error: expected an expression'
  - template: '${name port}'
    error: '1:8: error: expected "}"'
  - template: '${''a''}'
    error: '1:3: error: expected an expression; strings take double quotes'
  - template: "${\"a\n\"}"
    error: '1:3: error: this quote is not closed'
  - template: '${"\d"}'
    error: '1:4: error: unknown escape'
  - template: '${"\u12"}'
    error: '1:4: error: this escape needs 4 hexadecimal digits'
  - template: '${[1 2]}'
    error: '1:6: error: expected "]"'
  - template: '${{a = 1 b = 2}}'
    error: '1:10: error: expected ",", a new line or "}"'
  - template: '${on ? 1}'
    error: '1:9: error: expected ":"'
  - template: "a\n%{ if on }\nb"
    error: '2:1: error: this has no %{ endif }'
  - template: '%{ for h in hosts }%{ endif }'
    error: '1:20: error: expected %{ endfor }'
  - template: '%{ if on }%{ else }%{ else }%{ endif }'
    error: '1:20: error: expected %{ endif }'
  - template: '%{ if on }%{ else if off }%{ endif }'
    error: '1:19: error: expected "}"'
  - template: 'a%{ endif }'
    error: '1:2: error: no %{ if } or %{ for } is open here'
  - template: '%{ while on }'
    error: '1:4: error: expected if, else, endif, for or endfor'
  - template: '%{ for h of hosts }%{ endfor }'
    error: '1:10: error: expected "in"'
  - template: 'x${hosts}'
    error: '1:4: error: expected a string, not a list; use join() or jsonencode()'
  - template: 'x${nothing}'
    error: '1:4: error: expected a string, not null'
  - template: '%{ if name }%{ endif }'
    error: '1:7: error: expected a boolean'
  - template: '%{ if port }%{ endif }'
    error: '1:7: error: expected a boolean, not a number'
  - template: '%{ for c in name }%{ endfor }'
    error: '1:13: error: a loop takes a list or a map, not a string'
  - template: '${name + 1}'
    error: '1:3: error: expected a number'
  - template: '${0 / 0}'
    error: '1:5: error: the result is no finite number'
  - template: '${hosts[3]}'
    error: '1:8: error: the index is outside the list, whose length is 3'
  - template: '${hosts[0.5]}'
    error: '1:8: error: expected a whole number'
  - template: '${labels.ap}'
    error: '1:9: error: the map has no key "ap"'
  - template: '${name.a}'
    error: '1:7: error: a string has no keys or indexes'
  - template: '${toset(hosts)[0]}'
    error: '1:15: error: a set has no keys or indexes'
  - template: '${on ? 1 : true}'
    error: '1:6: error: a boolean and a number have no type in common'
  - template: '${length({for u in users : u.role => 1})}'
    error: '1:29: error: two items have this key'
  - template: '${upper()}'
    error: '1:3: error: upper() takes 1 argument, not 0'
  - template: '${lookup(labels, "a", 1, 2)}'
    error: '1:3: error: lookup() takes at most 3 arguments, not 4'
  - template: '${join(hosts, ",")}'
    error: '1:3: error: argument 1 of join(): expected a string, not a list'
  - template: '${lookup(labels, "no")}'
    error: '1:3: error: lookup(): the map has no such key'
  - template: '${coalesce("", null)}'
    error: '1:3: error: coalesce(): every argument is null or empty'
  - template: '${element(none, 0)}'
    error: '1:3: error: element(): the list is empty'
  - template: '${length(slice(hosts, 2, 9))}'
    error: '1:10: error: slice(): start and end must be in order'
  - template: '${length(range(2000))}'
    error: '1:10: error: range(): a range has at most 1024 numbers'
  - template: '${format("%s %s", 1)}'
    error: '1:3: error: format(): the format has more verbs'
  - template: '${format("%s", 1, 2)}'
    error: '1:3: error: format(): there are more values'
  - template: '${format("%d", 1.5)}'
    error: '1:3: error: format(): expected a whole number'
  - template: '${format("%z", 1)}'
    error: '1:3: error: format(): the format has an unknown verb'
  - template: '${format("50%", 1)}'
    error: '1:3: error: format(): the format has an unknown verb'
  - template: '${base64decode("a*==")}'
    error: '1:3: error: base64decode(): the string is not base64'
  - template: '${base64decode("/w==")}'
    error: '1:3: error: base64decode(): a string must be UTF-8'
  - template: '${jsondecode("{")}'
    error: '1:3: error: jsondecode(): the string is not valid JSON'
  - template: '${regex("(", name)}'
    error: '1:3: error: regex(): the pattern is no valid regular expression'
  - template: '${regex("x", name)}'
    error: '1:3: error: regex(): the pattern does not match'
  - template: '${cidrhost("10.0.0.0/30", 4)}'
    error: '1:3: error: cidrhost(): the network has no host'
  - template: '${try(hosts[8], hosts[9])}'
    error: '1:22: error: the index is outside'
