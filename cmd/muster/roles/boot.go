package roles

import (
	"muster/api/native"
	"muster/internal/boot/media"
	"muster/internal/boot/ramdisk"
)

func bootFeature(p *Parts, roles Set) (feature, error) {
	if !roles.API && !roles.Netboot { // Only their hosts need the files.
		return feature{}, nil
	}
	files, err := ramdisk.NewServer(p.Config.Boot)
	isos := media.Server{Files: files, Store: p.Store, Log: p.Log}
	return feature{introspection: native.Boot{Files: files, Media: isos, Store: p.bootSteps(), Log: p.Log}.Routes()}, err
}
