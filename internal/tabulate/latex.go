package tabulate

import (
	"fmt"
	"io"
	"strings"
)

// latexEscaper makes text literal under any font encoding, and replaces the Greek letters and
// mathematical symbols that pdfLaTeX does not define. A bracket or star after \\ would be its argument.
var latexEscaper = func() *strings.Replacer {
	pairs := []string{
		`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
		`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
		`[`, `{[}`, `]`, `{]}`, `*`, `{*}`, "`", `\textasciigrave{}`, `"`, `\texttt{"}`, `--`, `-{}-{}`, "–", `--`, "−", `$-$`, "ο", "o",
	}
	symbols := strings.Fields(`α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda
		μ mu ν nu ξ xi π pi ρ rho ς varsigma σ sigma τ tau υ upsilon φ varphi ϕ phi χ chi ψ psi ω omega
		Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega
		≠ neq ≤ leq ≥ geq ≈ approx ∞ infty √ surd ∝ propto ∈ in ℓ ell`)
	for index := 0; index < len(symbols); index += 2 {
		pairs = append(pairs, symbols[index], `$\`+symbols[index+1]+`$`)
	}
	for digit, superscript := range []rune("⁰¹²³⁴⁵⁶⁷⁸⁹") {
		pairs = append(pairs, string(superscript), fmt.Sprintf("$^%d$", digit), string('₀'+rune(digit)), fmt.Sprintf("$_%d$", digit))
	}
	return strings.NewReplacer(append(pairs, "⁻", "$^-$")...)
}()

func formatLaTeXCell(c Cell) string {
	if !c.IsNumber {
		text := latexEscaper.Replace(flattenText(c.Text))
		if c.IsSymbol && text == c.Text {
			return "$" + text + "$"
		}
		return text
	}
	text := c.Text
	if c.Spread != "" {
		text += ` \pm ` + c.Spread
	}
	if c.Exponent != 0 && c.Spread != "" {
		text = "(" + text + ")"
	}
	if c.Exponent != 0 {
		text += fmt.Sprintf(` \times 10^{%d}`, c.Exponent)
	}
	if c.IsBold {
		return `{\boldmath$` + text + `$}`
	}
	return "$" + text + "$"
}

// WriteLaTeX writes the grid as a tabular environment that needs no package, below its caption as a comment.
func (g Grid) WriteLaTeX(w io.Writer) {
	fmt.Fprintln(w, "%", flattenText(g.Caption))
	fmt.Fprintf(w, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Repeat("l", g.LabelCount), strings.Repeat("r", len(g.Header)-g.LabelCount))
	for index, line := range g.alignCells(formatLaTeXCell) {
		fmt.Fprintln(w, strings.Join(line, " & "), `\\`)
		if index == 0 {
			fmt.Fprintln(w, `\hline`)
		}
	}
	fmt.Fprint(w, "\\hline\n\\end{tabular}\n")
}
