"""Minecraft Java server logs: vanilla, Bukkit, Spigot, Paper, Forge and Fabric, from 2010 on."""
