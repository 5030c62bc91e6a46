package main

import (
	"fmt"
	"strings"
)

// chart draws a group of bars for each measure, each group to its own scale.
func chart(all []contender, measures []measure) []byte {
	const left, longest, line, group = 100, 460, 20, 96
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="660" height="%d" font-family="sans-serif" font-size="13">`+"\n", group*len(measures)+34)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	for i, m := range measures {
		y := group*i + 24
		fmt.Fprintf(&svg, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y, m.name)
		for j, value := range m.values[:len(all)] {
			y, width, colour := y+line*(j+1), longest*value/max(m.values[0], m.values[1], m.values[2]), "#b4bcc6"
			if j == 0 {
				colour = "#1f6feb"
			}
			fmt.Fprintf(&svg, `<text x="12" y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%[1]d">%[8]s</text>`+"\n",
				y, all[j].name, left, y-12, width, colour, left+width+6, m.format(value))
		}
	}
	fmt.Fprintf(&svg, `<text x="12" y="%d" fill="#57606a">Calberry, 2 KB events, simulated service times. Shorter is better.</text></svg>`+"\n", group*len(measures)+22)
	return []byte(svg.String())
}
