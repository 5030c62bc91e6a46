package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/calhook/calhook/internal/gateway"
	"github.com/calhook/calhook/internal/source"
	"github.com/calhook/calhook/internal/testbed"
)

const (
	megabytesPerCore = 1769
	capPeriod        = 20 * time.Millisecond
)

// capCPU makes a control group with Lambda's share of a core for that memory size.
func capCPU(megabytes int) (dir string, err error) {
	period := capPeriod.Microseconds()
	quota := period * int64(megabytes) / megabytesPerCore
	parent, settings := "/sys/fs/cgroup/cpu", [][2]string{{"cpu.cfs_period_us", fmt.Sprint(period)}, {"cpu.cfs_quota_us", fmt.Sprint(quota)}}
	if _, err := os.Stat(parent); err != nil { // version 2
		parent, settings = "/sys/fs/cgroup", [][2]string{{"cpu.max", fmt.Sprint(quota, period)}}
	}
	if dir, err = os.MkdirTemp(parent, "calhook-bench"); err != nil {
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
	table("MemorySize", "Cold, median", "Warm 2 KB, median", "Warm 2 KB, p99", "Warm 350 KiB, median", "Duration, 10 million")
	for _, megabytes := range []int{128, 256, 512, 1024, 1769} {
		dir, err := capCPU(megabytes)
		if err != nil {
			fmt.Println("\nNOT MEASURED: capping the CPU needs the right to make a control group:", err)
			return
		}
		c := calhook(source.Calberry)
		c.argv = []string{"sh", "-c", `echo $$ >"$0/cgroup.procs" && exec "$1"`, dir, c.argv[0]}
		cold := repeat(15, func() float64 { return c.coldStart(s, twoKB) })
		p := c.start(s)
		p.accept(twoKB)
		warm := repeat(300, func() float64 { return p.accept(twoKB) })
		large := repeat(11, func() float64 { return p.accept(event{size: gateway.MaxBody, content: typical}) })
		p.Stop()
		testbed.Must(0, os.Remove(dir))
		row(megabytes, ms(median(cold)), ms(median(warm)), ms(quantile(warm, 0.99)), ms(median(large)), dollars(durationCost(1e7, warm, megabytes)))
	}
}
