#!/usr/bin/env bash
# Compiles with pdflatex the tables in results/, very wide and long ones, and one with every character up to U+2800. All but
# the last must fit their pages, in one column and in two. With an argument, the two-column PDF is copied there.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 - >all.toml <<'SPEC'
codes = [*range(0x20, 0x600), *range(0x1E00, 0x2800), 0x4E2D, 0x1F600]
print('[base]\ndataset = "synthetic"\nsubjects = 4\n[[table]]\nname = "all"\nrows = "label"\ntitle = "θ ≥ σ², 中"')
for start in range(0, len(codes), 100):
    print('[[sweep]]\nlabel = "' + "".join(f"\\U{code:08X}" for code in codes[start : start + 100]) + '"')
SPEC
"${XP:-$root/target/release/xp}" run all.toml >/dev/null 2>xp.log || { cat xp.log >&2; exit 1; }

cat >large.toml <<'SPEC'
[base]
dataset = "synthetic"
subjects = 90
method = ["face", "periocular", "ffo2"]
divisions = { from = 2, to = 8 }
[[table]]
name = "wide"
rows = "method"
columns = ["measure", "divisions"]
value = ["rank1", "eer"]
intervals = true
bold = true
[[table]]
name = "long"
where = { divisions = 4 }
rows = "probe.subject"
columns = "method"
SPEC
"${XP:-$root/target/release/xp}" run large.toml >/dev/null 2>xp.log || { cat xp.log >&2; exit 1; }
cp -r "$root/results" committed

# The class and its options, and then the files to include.
compile() {
  {
    echo "\\documentclass$1\\usepackage{booktabs,graphicx}\\begin{document}"
    # So many tables have Roman numerals that are too wide for the list's own column.
    echo '\def\numberline#1{#1 }\listoftables'
    for file in "${@:2}"; do
      case $file in
        *.pdf) echo "\\begin{figure*}\\includegraphics[width=\\linewidth]{$file}\\caption{A chart.}\\end{figure*}" ;;
        *) echo "\\input{$file} Some text.\\clearpage" ;;
      esac
    done
    echo '\end{document}'
  } >page.tex
  # The second pass reads the captions back, for the list of tables.
  for _ in 1 2; do
    pdflatex -interaction=nonstopmode -halt-on-error page.tex >pdflatex.log || { tail -n 20 pdflatex.log >&2; exit 1; }
  done
}

compile '{article}' results/all/all.tex
for class in '{article}' '[conference]{IEEEtran}'; do
  rm page.aux page.lot
  compile "$class" committed/paper/figure4.pdf results/large/*.tex committed/*/*.tex
  if grep -E 'Overfull|Float too large|multiply defined' pdflatex.log >&2; then
    echo "A table does not fit the class $class." >&2
    exit 1
  fi
done
[[ $# == 0 ]] || cp page.pdf "$1"
echo "pdflatex compiles every table, and each fits its page."
