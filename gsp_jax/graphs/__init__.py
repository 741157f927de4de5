"""Building graphs: conversion, edge lists and checks."""
