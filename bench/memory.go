package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/testkit"
)

const (
	megabytesPerCore = 1769
	capPeriod        = 20 * time.Millisecond
	capMemory        = 10 * capPeriod // for the last process's overrun to be paid off
)

// capCPU makes a control group with Lambda's share of a core for that memory size.
func capCPU(megabytes int) (dir string, err error) {
	period := capPeriod.Microseconds()
	quota := period * int64(megabytes) / megabytesPerCore
	parent, settings := "/sys/fs/cgroup/cpu", [][2]string{{"cpu.cfs_period_us", fmt.Sprint(period)}, {"cpu.cfs_quota_us", fmt.Sprint(quota)}}
	if _, err := os.Stat(parent); err != nil { // version 2
		parent, settings = "/sys/fs/cgroup", [][2]string{{"cpu.max", fmt.Sprint(quota, period)}}
	}
	dir, err = os.MkdirTemp(parent, "calhook-bench")
	if err != nil {
		return "", err
	}
	for _, s := range settings {
		if err := os.WriteFile(filepath.Join(dir, s[0]), []byte(s[1]), 0o600); err != nil {
			return "", errors.Join(err, os.Remove(dir))
		}
	}
	return dir, nil
}

func memorySizes() {
	s := startServices()
	defer s.close()
	table("MemorySize", "Cold", "Warm, 2 KB", "Warm, 350 KiB", "Duration, 10 million", "Powertools cold ÷ calhook", "Plain Go cold ÷ calhook")
	for _, megabytes := range []int{128, 256, 512, 1024, 1769} {
		dir, err := capCPU(megabytes)
		if err != nil {
			fmt.Println("\nNOT MEASURED: capping the CPU needs the right to make a control group:", err)
			return
		}
		all := contenders()
		for i, c := range all {
			all[i].argv = append([]string{"sh", "-c", `echo $$ >"$0/cgroup.procs" && exec "$@"`, dir}, c.argv...)
		}
		starts := inTurn(15, len(all), func(i int) float64 {
			time.Sleep(capMemory)
			return all[i].coldStart(s, twoKB)
		})
		cold, p := median(starts[0]), all[0].start(s)
		p.accept(twoKB)
		warm := repeat(300, func() float64 { return p.accept(twoKB) })
		large := repeat(11, func() float64 { return p.accept(event{size: gateway.MaxBody, content: typical}) })
		p.Stop()
		testkit.Must(0, os.Remove(dir))
		row(megabytes, ms(cold), ms(median(warm)), ms(median(large)), dollars(durationCost(1e7, warm, megabytes)),
			ratio(median(starts[1]), cold), ratio(median(starts[2]), cold))
	}
}
